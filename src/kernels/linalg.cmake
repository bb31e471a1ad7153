# linalg
