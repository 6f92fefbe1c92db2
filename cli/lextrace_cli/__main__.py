from lextrace_cli.main import main

main()
