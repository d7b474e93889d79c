import '../styles/tokens.css';
import '../styles/base.css';
import '../styles/controls.css';
import '../styles/layout.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { RouterProvider } from '@tanstack/react-router';
import { createRoot } from 'react-dom/client';
import { client } from '../api/client.ts';
import { restoreTheme } from '../components/theme.tsx';
import { followSignInLink, LinkProblem } from '../state/session.ts';
import { makeRouter } from './router.ts';

restoreTheme();

// The router is made afterwards, so that it never sees the link's secret.
void followSignInLink().then((problem) => {
  createRoot(document.getElementById('root') ?? document.body).render(
    <QueryClientProvider client={client}>
      <LinkProblem value={problem}>
        <RouterProvider router={makeRouter()} />
      </LinkProblem>
    </QueryClientProvider>,
  );
});
