"""Reading a project as it is: its tools, its cases, and what became of the names that they use.

    project (files) → outline → tools (by shapes) → slots → cases → verdicts (by evidence)

Nothing here runs the project's code or writes a file.
"""

# Those of `languages.LANGUAGES`, for callers that must not load the parsers.
CODE_SUFFIXES = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".go", ".rs")
