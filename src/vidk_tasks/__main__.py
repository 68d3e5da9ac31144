from vidk_tasks.cli import main

main()
