declare module '@cornerstonejs/codec-*' {
  const instantiate: import('./wasm-codec.ts').Instantiate;
  export default instantiate;
}
