from vidk_train.cli import main

main()
