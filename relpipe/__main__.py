from relpipe.cli.main import main

main()
