from ludogen.cluster.cli.main import main

main()
