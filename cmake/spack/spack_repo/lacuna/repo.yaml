repo:
  namespace: lacuna
  api: v2.2
