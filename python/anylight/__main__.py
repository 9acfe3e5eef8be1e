from anylight.cli import main

main()
