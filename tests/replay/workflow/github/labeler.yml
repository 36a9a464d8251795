area/source: ["src/**"]
area/text: ["**/*.md"]
area/build: [configure.ac, Makefile.am]
