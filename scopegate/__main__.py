from scopegate.cli import run

run()
