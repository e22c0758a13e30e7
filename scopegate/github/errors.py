"""A call to GitHub that did not do what was asked."""

from scopegate.core.errors import CheckError, Problem


class ApiError(CheckError):
    """`status` is None where no usable answer came."""

    def __init__(self, cause: str, status: int | None = None, rate_limited: bool = False) -> None:
        self.status = status
        self.refused = status is not None and status < 500
        if rate_limited:
            fix = "Run the job again once the rate limit has reset."
        elif self.refused:
            fix = "Check the `token` input and the job's `permissions`."
        else:
            fix = "Check that the runner can reach GitHub, then run the job again."
        super().__init__("github_error", Problem(cause, fix))
