// Several saved runs as one report. Where two measured the same, the later one holds.
const lastOfEach = (list, keyOf) => [...new Map(list.map((item) => [keyOf(item), item])).values()];

/** Other hardware, or another number of threads, makes another device. */
const identityOf = ({ id, name, backend, threads }) => JSON.stringify([id, name, backend === 'cpu' && threads]);

export function merge(reports) {
  const opened = reports.flatMap(({ devices }) => devices.filter(({ unavailable }) => !unavailable));
  const distinct = lastOfEach(opened, identityOf);
  const idOf = (device) => {
    const namesakes = distinct.filter(({ id }) => id === device.id);
    const place = namesakes.findIndex((other) => identityOf(other) === identityOf(device));
    return place === 0 ? device.id : `${device.id} (${place + 1})`;
  };
  const ceilingsOf = (device) =>
    Object.assign(
      {},
      ...opened.filter((other) => identityOf(other) === identityOf(device)).map(({ ceilings }) => ceilings),
    );
  const rows = reports.flatMap((report) =>
    report.rows.map((row) => ({ ...row, device: idOf(report.devices.find(({ id }) => id === row.device)) })),
  );
  return {
    ...reports.at(-1),
    devices: distinct.map((device) => ({ ...device, id: idOf(device), ceilings: ceilingsOf(device) })),
    goals: lastOfEach(
      reports.flatMap(({ goals }) => goals),
      ({ workload, backend, over }) => [workload, backend, over].join(),
    ),
    rows: lastOfEach(rows, ({ device, workload, size }) => [device, workload, size].join()),
  };
}
