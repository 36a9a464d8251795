area/source:
  - changed-files: [{any-glob-to-any-file: "src/**"}]
area/text:
  - changed-files: [{any-glob-to-any-file: "**/*.md"}]
area/build:
  - changed-files: [{any-glob-to-any-file: [configure.ac, Makefile.am]}]
