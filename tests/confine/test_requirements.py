"""What confinement needs is named before anything runs."""

import sys

import pytest

from scopegate.confine.engine import require_engine
from scopegate.core.errors import CheckError
from scopegate.core.report import error_report


def test_a_missing_psutil_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psutil", None)
    with pytest.raises(CheckError) as caught:
        require_engine()
    first = error_report(caught.value).findings[0]
    assert first.code == "confinement_unavailable"
    assert "'.[confine]'" in first.next_step
