rules:
  idiomatic:
    # Rules are filed by topic, and a rule's id, which is its package, does not change when it is refiled.
    directory-package-mismatch:
      level: ignore
    # The engine queries every package under ecsaudit.rules.
    no-defined-entrypoint:
      level: ignore
  style:
    # A chain of cases reads best from top to bottom, with the last one last.
    default-over-else:
      level: ignore
    # Each rule judges one document, so its functions read input as a method reads its receiver.
    external-reference:
      level: ignore
    # A message is easier to read, and to find, on one line.
    line-length:
      level: error
      max-line-length: 150
    # A rule file keeps each case beside its helpers.
    messy-rule:
      level: ignore
