from tprog.cli import main

main()
