const { modified_files, created_files, deleted_files, commits } = danger.git;
const count = modified_files.length + created_files.length + deleted_files.length;
warn(`${count} files at ${commits.at(-1).message}.`);
