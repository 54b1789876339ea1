import { create } from 'zustand';
import { persist } from 'zustand/middleware';

interface Preferences {
  /** Of the heat map, from 0 to 1. */
  opacity: number;
  hideUntilAsked: boolean;
}

export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ opacity: 0.4, hideUntilAsked: false }), { name: 'hilum-preferences', version: 1 }),
);
