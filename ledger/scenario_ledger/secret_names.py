"""Telling from its name whether a variable or an option holds a secret."""

# A regular expression, to be searched for in any letter case. AUTHOR is no secret.
SECRET_NAME = r"KEY|TOKEN|SECRET|PASS|_PWD|CREDENTIAL|AUTH(?!OR(?!IZ))|COOKIE|DSN"
