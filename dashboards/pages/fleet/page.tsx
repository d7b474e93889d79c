import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { FleetDevice } from '../../../core/protocol/fleet.ts';
import { fleet } from '../../api/queries.ts';
import { Loaded } from '../../components/loading-state.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { useChoice } from '../../state/url-parameters.ts';
import { AddMachine, Uncovered } from './add-machine.tsx';
import { Compare } from './compare.tsx';
import { Devices } from './devices.tsx';
import { Skips } from './skips.tsx';

const TABS = { devices: 'Devices', compare: 'Compare' };

export function FleetPage(): ReactNode {
  const tab = useChoice('tab', TABS);
  return (
    <>
      <PageHeader title="Fleet" />
      <Tabs tabs={TABS} current={tab} />
      <Loaded query={useQuery(fleet)}>
        {({ devices, skips, uncovered }) =>
          tab === 'compare' ? (
            <Compare devices={realFirst(devices)} />
          ) : (
            <>
              <Devices devices={realFirst(devices)} />
              <Skips skips={skips} />
              <div className="columns">
                <Uncovered {...uncovered} />
                <AddMachine />
              </div>
            </>
          )
        }
      </Loaded>
    </>
  );
}

/** One agent offers many compile-only devices, which would bury the next agent's GPU. */
function realFirst(devices: FleetDevice[]): FleetDevice[] {
  const rankOf = ({ device }: FleetDevice): number => (device.compileOnly ? 1 : 0);
  return devices.toSorted((a, b) => rankOf(a) - rankOf(b));
}
