import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { may } from "../../api/account.ts";

export interface Case {
  id: string;
  title: string;
  case_type: string;
  status: string;
  scope: string;
  updated_at: string;
}

export interface Party {
  name: string;
  role?: string;
  id?: string;
}

export interface Note {
  id: string;
  at: string;
  text: string;
  version: string;
}

export interface Details extends Case {
  description: string;
  date_order: string;
  parties: Party[];
  version: string;
  notes: Note[];
  counts: { evidence: number; unread: number; payments: number; unlinked_payments: number };
  withheld: string[];
}

export interface CaseFile {
  id: string;
  filename: string;
}

/** A place in a file. What to mark there is given by `start` and `end`, or else as a `quote`. */
export interface Place extends CaseFile {
  page?: number;
  part?: number;
  start?: number;
  end?: number;
  quote?: string;
}

interface OpenCase extends Details {
  /** Opens the reader. */
  read(place: Place): void;
}

export const CaseContext = createContext<OpenCase | undefined>(undefined);

export const useCase = (): OpenCase => useContext(CaseContext) as OpenCase;

/** Whatever a case's page shows can change with any of these events. */
export const LIVE = { on: ["case.", "evidence.", "finance."], gapMs: 500, keep: true };

export const mayReadStatements = (): boolean => may("finance_read_evidence");

/** The passwords given in this tab, by file. The hub stores none, and needs one again to draw a page or read payments. */
export const passwords = new Map<string, string>();
