import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent as lazy,
} from '@tanstack/react-router';
import { queryString } from '../../core/api/http-request.ts';
import { Failure } from '../components/loading-state.tsx';
import { NotFoundPage } from '../components/not-found.tsx';
import { SignInPage } from '../pages/sign-in/page.tsx';
import type { UrlParameters } from '../state/url-parameters.ts';
import { Shell } from './shell.tsx';

const root = createRootRoute({
  component: Shell,
  validateSearch: (search: UrlParameters) => search,
});

function page<const Path extends string>(path: Path, component: ReturnType<typeof lazy>) {
  return createRoute({ getParentRoute: () => root, path, component });
}

// biome-ignore format: a page a line
const routeTree = root.addChildren([
  page('/', lazy(() => import('../pages/overview/page.tsx'), 'OverviewPage')),
  page('/runs', lazy(() => import('../pages/runs/page.tsx'), 'RunsPage')),
  page('/runs/$id', lazy(() => import('../pages/run/page.tsx'), 'RunPage')),
  page('/jobs/$id', lazy(() => import('../pages/job/page.tsx'), 'JobPage')),
  page('/case', lazy(() => import('../pages/case/page.tsx'), 'CasePage')),
  page('/regressions', lazy(() => import('../pages/regressions/page.tsx'), 'RegressionsPage')),
  page('/regressions/$id', lazy(() => import('../pages/regression/page.tsx'), 'RegressionPage')),
  page('/bisections/$id', lazy(() => import('../pages/bisection/page.tsx'), 'BisectionPage')),
  page('/support', lazy(() => import('../pages/support/page.tsx'), 'SupportPage')),
  page('/fleet', lazy(() => import('../pages/fleet/page.tsx'), 'FleetPage')),
  page('/fleet/$agent/$device', lazy(() => import('../pages/device/page.tsx'), 'DevicePage')),
  page('/actions', lazy(() => import('../pages/actions/page.tsx'), 'ActionsPage')),
  page('/sign-in', SignInPage),
]);

export function makeRouter() {
  return createRouter({
    routeTree,
    // The router's own format is JSON, which would read a commit such as `1234e56` as a number.
    parseSearch: (text) => Object.fromEntries(new URLSearchParams(text)),
    stringifySearch: queryString,
    defaultPreload: 'intent',
    scrollRestoration: true,
    defaultNotFoundComponent: NotFoundPage,
    defaultErrorComponent: ({ error }) => Failure({ error, retry: () => location.reload() }),
  });
}

declare module '@tanstack/react-router' {
  interface Register {
    router: ReturnType<typeof makeRouter>;
  }
}
