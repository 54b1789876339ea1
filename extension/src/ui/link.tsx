import type { AnchorHTMLAttributes, ReactElement } from 'react';
import { host, navigate } from '../ohif/host.ts';

/** Moves within OHIF without a reload, yet opens in a new tab as any link does. */
export function Link({ to, ...props }: { to: string } & AnchorHTMLAttributes<HTMLAnchorElement>): ReactElement {
  return (
    <a
      {...props}
      href={host.appConfig.routerBasename.replace(/\/$/, '') + to}
      onClick={(event) => {
        event.stopPropagation();
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        navigate(to);
      }}
    />
  );
}
