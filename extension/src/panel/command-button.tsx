import type { ButtonHTMLAttributes, ReactElement } from 'react';
import { COMMANDS, keyOf, type CommandName } from '../reading/commands.ts';

interface CommandButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  command: CommandName;
  variant?: 'primary' | 'ghost';
}

/** Runs a command, and shows the key that does the same. */
export function CommandButton({ command, variant, children, ...props }: CommandButtonProps): ReactElement {
  const { label, run } = COMMANDS[command];
  return (
    <button
      className="h-button"
      data-variant={variant}
      title={label}
      aria-keyshortcuts={keyOf(command)}
      onClick={run}
      {...props}
    >
      {children}
      <kbd aria-hidden>{keyOf(command)}</kbd>
    </button>
  );
}
