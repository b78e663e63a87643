// Makes the kernel fail to compile, as it does under a strict content security policy. Other modules still do.
const { Module } = WebAssembly;
WebAssembly.Module = new Proxy(Module, {
  construct(_, [bytes]) {
    const module = new Module(bytes);
    if (Module.exports(module).some(({ name }) => name === "tablesEnd")) throw new WebAssembly.CompileError("refused");
    return module;
  },
});
