"""Reading a project as it is: its tools, its cases, and what became of the names that they use.

    project (files) → outline → tools → slots → cases → evidence

Nothing here runs the project's code or writes a file.
"""
