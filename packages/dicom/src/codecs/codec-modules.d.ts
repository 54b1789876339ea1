declare module '@cornerstonejs/codec-*' {
  const instantiate: import('./cornerstone.ts').Instantiate;
  export default instantiate;
}
