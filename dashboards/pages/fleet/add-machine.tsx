import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  addressForOthers,
  JOINING_NEEDS,
  JOINING_SYSTEMS,
  joinCommand,
} from '../../../core/join-command.ts';
import type { FleetView } from '../../../core/protocol/fleet.ts';
import { agentFile } from '../../api/queries.ts';
import { Snippet } from '../../components/code-block.tsx';
import { Facts } from '../../components/fact-list.tsx';
import { ChoiceFilter } from '../../components/filters.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { Panel } from '../../components/panel.tsx';
import { Paragraph } from '../../components/report.tsx';
import { Tags } from '../../components/status.tsx';
import { useChoice } from '../../state/url-parameters.ts';

export function Uncovered({ vendors, capabilities }: FleetView['uncovered']): ReactNode {
  const facts = {
    Vendors: vendors.length > 0 ? <Tags names={vendors} /> : 'All are covered',
    Capabilities: capabilities.length > 0 ? <Tags names={capabilities} /> : 'All are covered',
  };
  return (
    <Panel title="Not covered" note="No GPU in this lab tests these">
      <div className="padded">
        <Facts facts={Object.entries(facts)} />
      </div>
    </Panel>
  );
}

export function AddMachine(): ReactNode {
  const system = useChoice('os', JOINING_SYSTEMS);
  const url = addressForOthers(location.origin);
  return (
    <Panel title="Add a machine">
      <div className="padded stack tight">
        <p>On the lab's machine, this prints the command below with a new join token in it:</p>
        <Snippet text={`vklab invite NAME --os ${system}`} name="the command for an invitation" />
        <p>
          Pasted on the new machine, the command downloads the agent, enrols it and installs it as a
          service. It opens no port.
        </p>
        <Paragraph text={JOINING_NEEDS} />
        <ChoiceFilter
          name="os"
          label="System"
          choices={Object.entries(JOINING_SYSTEMS)}
          value={system}
        />
        <Loaded query={useQuery(agentFile)}>
          {({ sha256 }) => (
            <Snippet
              text={joinCommand(system, { url, sha256, token: 'TOKEN' })}
              name="the join command"
            />
          )}
        </Loaded>
        {url !== location.origin && (
          <p className="muted">
            Other machines reach a lab only if it was started with <code>--host 0.0.0.0</code>.
          </p>
        )}
      </div>
    </Panel>
  );
}
