/** All the code of a helper thread, as one script. */
declare const script: string;
export default script;
