// Makes Node take the paths that browsers take.
process.getBuiltinModule = undefined;
