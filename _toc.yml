format: jb-book
root: notebooks/opening
parts:
  - caption: The core path
    chapters:
      - file: notebooks/metrics
      - file: notebooks/laboratory
      - file: notebooks/table
      - file: notebooks/explorer
      - file: notebooks/scholars
      - file: notebooks/stamp
      - file: book/limits
      - file: notebooks/challenge
  - caption: Do it yourself
    chapters:
      - file: notebooks/build
  - caption: "Optional: real models"
    chapters:
      - file: notebooks/audit
      - file: notebooks/erasing-words
      - file: notebooks/sources
      - file: notebooks/cross-lingual
      - file: notebooks/circuits
      - file: notebooks/chain-of-thought
      - file: notebooks/prose
  - caption: "Optional: break the instrument"
    chapters:
      - file: notebooks/margins
      - file: notebooks/operators
      - file: notebooks/interactions
      - file: notebooks/retraining
      - file: notebooks/adversarial-attention
      - file: notebooks/proofs
  - caption: Reference
    chapters:
      - file: book/running
      - file: book/teachers
      - file: book/glossary
      - file: book/bibliography
      - file: book/api
