/** Whether this case is a generated graph. None of upstream's cases has a seed. */
export const isGraphName = (name: string): boolean => /[(,]seed=\d+[,)]/.test(name);
