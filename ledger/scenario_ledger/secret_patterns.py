"""How to recognise a secret, so that none reaches a message or the ledger."""

import re

# Found in any letter case in the name of a variable or an option. AUTHOR is no secret.
SECRET_NAME = r"KEY|TOKEN|SECRET|PASS|_PWD|CREDENTIAL|AUTH(?!OR(?!IZ))|COOKIE|DSN"
URL_PASSWORD = re.compile(r"://[^/:]*:([^/]*)@")
