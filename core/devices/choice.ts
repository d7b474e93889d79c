/** A longer number is a model's, such as 4090. */
const INDEX = /^\d{1,2}$/;

/** The devices that a person means by an index or by a part of a name. */
export function devicesMeant<Listed extends { index: number; name: string }>(
  devices: Listed[],
  typed: string,
): Listed[] {
  const wanted = typed.trim().toLowerCase();
  return devices.filter(({ index, name }) =>
    INDEX.test(wanted) ? index === Number(wanted) : name.toLowerCase().includes(wanted),
  );
}
