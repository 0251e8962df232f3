from kg_builder.cli.app import main

main()
