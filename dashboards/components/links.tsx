import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { printable } from '../../core/reports/document.ts';
import { shortId } from '../../core/text-format.ts';
import { repositories } from '../api/queries.ts';
import type { UrlParameters } from '../state/url-parameters.ts';

interface ToProps {
  id: string;
  search?: UrlParameters;
  children: ReactNode;
}

export function RunLink({ id, children }: ToProps): ReactNode {
  return (
    <Link to="/runs/$id" params={{ id }}>
      {children}
    </Link>
  );
}

export function JobLink({ id, search, children }: ToProps): ReactNode {
  return (
    <Link to="/jobs/$id" params={{ id }} search={search}>
      {children}
    </Link>
  );
}

export function CaseName({ name }: { name: string }): ReactNode {
  return <code className="case-name">{printable(name)}</code>;
}

/** To the case's history. */
export function CaseLink(props: {
  repository: string;
  name: string;
  children?: ReactNode;
}): ReactNode {
  const { repository, name, children } = props;
  return (
    <Link to="/case" search={{ repository, name }}>
      {children ?? <CaseName name={name} />}
    </Link>
  );
}

/** Links to GitHub where the repository is there, and is plain text where it is not. */
export function OnGitHub(props: {
  repository: string;
  at: string;
  children: ReactNode;
}): ReactNode {
  const known = useQuery(repositories).data?.repositories;
  const url = known?.find(({ name }) => name === props.repository)?.url;
  return url ? <a href={`${url}/${props.at}`}>{props.children}</a> : props.children;
}

export function CommitLink({ repository, id }: { repository: string; id: string }): ReactNode {
  return (
    <OnGitHub repository={repository} at={`commit/${id}`}>
      <code className="nowrap">{shortId(id)}</code>
    </OnGitHub>
  );
}
