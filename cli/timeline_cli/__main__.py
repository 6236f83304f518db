from timeline_cli.main import main

main(prog_name="timeline")
