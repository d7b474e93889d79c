import type { ReactNode } from 'react';
import type { FleetDevice } from '../../../core/protocol/fleet.ts';
import { grouped } from '../../../core/text-format.ts';
import { keyOfDevice, nameOfDevice } from '../../components/device-columns.tsx';
import { propertiesOf } from '../../components/device-properties.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { ChoiceFilter, type FilterChoice } from '../../components/filters.tsx';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';
import { useParameters } from '../../state/url-parameters.ts';

export function Compare({ devices }: { devices: FleetDevice[] }): ReactNode {
  const parameters = useParameters();
  const named = (key?: string): FleetDevice | undefined =>
    devices.find((it) => keyOfDevice(it) === key);
  const left = named(parameters.left) ?? devices[0];
  const right = named(parameters.right) ?? devices.find((it) => it !== left);
  if (!left || !right) {
    return (
      <EmptyState title="There is nothing to compare">
        That takes two devices. The Devices tab says how to add a machine.
      </EmptyState>
    );
  }
  const [ofLeft, ofRight] = [propertiesOf(left), propertiesOf(right)];
  const keys = Object.keys({ ...ofLeft, ...ofRight });
  const onLeft = (key: string): string => ofLeft[key] ?? absenceOf(left, key);
  const onRight = (key: string): string => ofRight[key] ?? absenceOf(right, key);
  const different = keys.filter((key) => onLeft(key) !== onRight(key));
  const columns: Column<string>[] = [
    { title: 'Key', value: (key) => key, wraps: true },
    { title: nameOfDevice(left), value: onLeft, wraps: true },
    { title: nameOfDevice(right), value: onRight, wraps: true },
  ];
  const choices = devices.map((it): FilterChoice => [keyOfDevice(it), nameOfDevice(it)]);
  return (
    <Table
      title="Differences"
      note={`${grouped(different.length)} of ${grouped(keys.length)} values`}
      columns={columns}
      rows={different}
      keyOf={(key) => key}
      empty={<EmptyState title="They are alike">Choose another device above.</EmptyState>}
    >
      <div className="filters padded">
        <ChoiceFilter
          name="left"
          label="Compare"
          long
          value={keyOfDevice(left)}
          choices={choices}
        />
        <ChoiceFilter name="right" label="With" long value={keyOfDevice(right)} choices={choices} />
      </div>
    </Table>
  );
}

/** What it means that a device has no such entry. */
function absenceOf({ environment }: FleetDevice, key: string): string {
  if (/^(feature|extension)\./.test(key)) return 'no';
  return environment && key.startsWith('env.') ? 'not set' : 'unknown';
}
