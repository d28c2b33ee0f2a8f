format: jb-book
root: chapters/index
parts:
  - caption: A part
    numbered: 2
    chapters:
      - file: chapters/part/features
      - file: chapters/part/other
  - caption: Appendix
    chapters:
      - file: chapters/appendix/bibliography
