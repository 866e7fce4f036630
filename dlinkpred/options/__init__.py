"""Every option, declared once. The functions, the command line and job files are built from these.

Nothing heavy is imported here, because `--help` reads the declarations.
"""
