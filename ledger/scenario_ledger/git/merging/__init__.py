"""Joining two branches' ledgers and suites. Data flows one way:

conflict, inputs, sides   read what git stopped in, and each side of it
uncommitted               refuse work that the merge is not about
verdicts, choices         decide which keys stay, and with what content
joining, replay           append the branch's versions, which say what is dropped, then the verdicts
suite_files, texts        make files of the verdicts, from git's own result where it agrees
journal                   write them, so that a merge that stops can be finished
"""
