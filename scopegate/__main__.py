from scopegate.cli.main import run

run()
