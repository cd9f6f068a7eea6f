// Parts of a two-dimensional grid, in both languages.
export const inner = '1:-1, 1:-1';

/** The sum of the four neighbours of each inner point. */
export const neighbours = (u) =>
  u.slice(':-2, 1:-1').add(u.slice('2:, 1:-1')).add(u.slice('1:-1, :-2')).add(u.slice('1:-1, 2:'));

export const laplacian = (u) => neighbours(u).sub(u.slice(inner).mul(4));

export const gridInPython = `
    inner = slice(1, -1), slice(1, -1)

    def neighbours(u):
        return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]

    def laplacian(u):
        return neighbours(u) - u[inner] * 4
`;
