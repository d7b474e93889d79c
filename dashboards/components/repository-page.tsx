import { useQuery } from '@tanstack/react-query';
import { Navigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Repository } from '../../core/protocol/repository.ts';
import { repositories } from '../api/queries.ts';
import { useParameters } from '../state/url-parameters.ts';
import { EmptyState } from './empty-state.tsx';
import { ChoiceFilter } from './filters.tsx';
import { Loaded } from './loading-state.tsx';
import { NotFound } from './not-found.tsx';
import { PageHeader } from './page-header.tsx';

interface InRepositoryProps {
  title: string;
  children: (repository: Repository) => ReactNode;
}

/** A page about one repository: the one in the address, or else the one with the latest run. */
export function InRepository({ title, children }: InRepositoryProps): ReactNode {
  const { repository: named } = useParameters();

  function page(all: Repository[]): ReactNode {
    const chosen = named ? all.find((it) => [it.name, ...it.formerNames].includes(named)) : all[0];
    if (named && !chosen) return <NotFound what="repository" name={named} />;
    // Name it in the address, by its current name. Else a run elsewhere would switch the page.
    if (named ? named !== chosen?.name : all.length > 1) {
      return <Navigate to="." search={(old) => ({ ...old, repository: chosen?.name })} replace />;
    }
    const names = all.map(({ name }) => name).sort();
    return (
      <>
        <PageHeader title={title} repository={named}>
          {names.length > 1 ? (
            <ChoiceFilter
              name="repository"
              label="Repository"
              bare
              choices={names.map((name) => [name, name])}
            />
          ) : (
            <span className="muted">{chosen?.name}</span>
          )}
        </PageHeader>
        {chosen ? children(chosen) : <NoRuns />}
      </>
    );
  }

  return <Loaded query={useQuery(repositories)}>{(list) => page(list.repositories)}</Loaded>;
}

export function NoRuns(): ReactNode {
  return (
    <EmptyState title="No runs yet">
      Start one with <code>vklab run</code> in a ggml or llama.cpp checkout, and it turns up here.{' '}
      <code>vklab github setup</code> makes the lab check pull requests.
    </EmptyState>
  );
}

export function NoNights(): ReactNode {
  return (
    <EmptyState title="No night has run yet">
      History comes from nights. Start one with <code>vklab run --nightly</code>, or give them a
      schedule under <code>nightly</code> in <code>vklab.yml</code>.
    </EmptyState>
  );
}
