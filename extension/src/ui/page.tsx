import { RESEARCH_NOTICE } from '@hilum/core';
import { useQuery } from '@tanstack/react-query';
import { LogOut } from 'lucide-react';
import { useEffect, type ReactElement, type ReactNode } from 'react';
import { paths } from '../ohif/host.ts';
import { sessionQuery } from '../orchestrator/queries.ts';
import { followUpdates, useUpdates } from '../orchestrator/updates.ts';
import { Link } from './link.tsx';
import { UnsavedBanner } from './unsaved-banner.tsx';

const TITLES = { list: 'Reading list', monitoring: 'Monitoring' };
const CONNECTION = { connecting: 'Connecting', live: 'Live', lost: 'Not updating' };

type PageName = keyof typeof TITLES;

export function Page({ page, children }: { page: PageName; children: ReactNode }): ReactElement {
  const session = useQuery(sessionQuery).data;
  const connection = useUpdates((updates) => updates.connection);
  useEffect(followUpdates, []);
  useEffect(() => {
    const before = document.title;
    document.title = `${TITLES[page]} · Hilum`;
    return () => {
      document.title = before;
    };
  }, [page]);

  return (
    <div className="h-page">
      <header className="h-header">
        <span className="h-wordmark">Hilum</span>
        <nav aria-label="Pages">
          {(Object.keys(TITLES) as PageName[]).map((name) => (
            <Link key={name} to={paths[name]} aria-current={name === page ? 'page' : undefined}>
              {TITLES[name]}
            </Link>
          ))}
        </nav>
        <span className="h-connection" data-connection={connection}>
          {CONNECTION[connection]}
        </span>
        {session?.signedIn && (
          <form className="h-line" method="post" action="/auth/sign-out">
            <bdi>{session.user.name}</bdi>
            <button className="h-button" data-variant="ghost">
              <LogOut size={14} /> Sign out
            </button>
          </form>
        )}
      </header>
      <main className="h-main">
        <h1 className="h-unseen">{TITLES[page]}</h1>
        <UnsavedBanner />
        {children}
      </main>
      <footer className="h-footer">{RESEARCH_NOTICE}</footer>
    </div>
  );
}
