// Loaded ahead of a program that is not one of these apps. The last such line of a run is the one that counts.
process.on('exit', () => console.error('maxRSS', process.resourceUsage().maxRSS));
