import type { ReactNode } from 'react';
import type { FleetView } from '../../../core/protocol/fleet.ts';
import { Snippet } from '../../components/code-block.tsx';
import { Facts } from '../../components/facts.tsx';
import { Panel } from '../../components/panel.tsx';
import { Tags } from '../../components/status.tsx';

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
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);
  const url = isLoopback ? location.origin.replace(location.hostname, 'LAB_HOST') : location.origin;
  const join = `vklab setup --for agent\nVKLAB_JOIN_TOKEN=... vklab agent --url ${url}`;
  return (
    <Panel title="Add a machine">
      <div className="padded stack tight">
        <p>On the lab's machine, make a join token:</p>
        <Snippet text="vklab token create NAME --kind join" name="the command for a token" />
        <p>On the new one, start an agent with it. It needs no open port.</p>
        <Snippet text={join} name="the agent's commands" />
        {isLoopback && (
          <p className="muted">
            Other machines reach a lab only if it was started with <code>--host 0.0.0.0</code>.
          </p>
        )}
      </div>
    </Panel>
  );
}
