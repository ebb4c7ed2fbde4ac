"""The Python calls, which the commands are thin covers of. They join the tasks to the trainer and the runtime."""
