"""Joining two branches' ledgers and suites. Data flows one way:

conflict, inputs, sides   read what git stopped in, and each side of it
verdicts                  decide what becomes of each key; nothing else does
joining, replay           append the branch's versions, then record the verdicts
texts, work_tree          make files of the verdicts, from git's own result where it agrees
journal                   write them, so that a merge that stops can be finished
"""
