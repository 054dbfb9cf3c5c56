// Generated from the OpenAPI document by `npm run types`. Do not edit.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /**
         * Problem
         * @description An error, as it crosses the wire.
         */
        Problem: {
            code: string;
            message: string;
        };
        /**
         * Request
         * @description The arguments of one call.
         */
        Request: Record<string, never>;
        /**
         * NodeStatus
         * @description A running node.
         */
        NodeStatus: {
            pid: number;
            version: string;
            log: string;
            /** @default  */
            name: string;
            /** @default [] */
            models: components["schemas"]["ModelStatus"][];
        };
        /**
         * ModelStatus
         * @description A model that is off, idle (until first needed), loading, ready or failed.
         */
        ModelStatus: {
            role: string;
            name: string | null;
            state: string;
            /** @default null */
            detail: string | null;
        };
        /**
         * BookStatus
         * @description How long a book's log is, and how far any long work on it has come.
         */
        BookStatus: {
            name: string;
            seq: number;
            /** @default null */
            progress: components["schemas"]["Progress"] | null;
            /** @default 0 */
            unchecked: number;
            /** @default done */
            checking: string;
            /** @default null */
            note: string | null;
            /** @default 0 */
            outdated: number;
            /** @default null */
            writer: string | null;
            /** @default null */
            origin: string | null;
            /** @default 0 */
            erasures_owed: number;
            /** @default null */
            erasure_obstacle: string | null;
            /** @default null */
            second_judge: components["schemas"]["SecondJudge"] | null;
        };
        /**
         * Progress
         * @description How far a long job has come. A `total` of 0 is unknown.
         */
        Progress: {
            done: number;
            total: number;
            /** @default null */
            stage: string | null;
        };
        /**
         * SecondJudge
         * @description The LLM that reads a book after the detector: the `tokens` that it has used today (UTC), and its daily `cap`.
         */
        SecondJudge: {
            model: string;
            cap: number;
            /** @default 0 */
            tokens: number;
            /** @default 0 */
            waiting: number;
            /** @default 0 */
            refused: number;
            /** @default null */
            fault: string | null;
        };
        /**
         * LogStatus
         * @description A log that answers: what weakens its durability, and the names of the nodes that are on it.
         */
        LogStatus: {
            name: string;
            warnings: string[];
            nodes: string[];
        };
        /**
         * Identity
         * @description Whom a request acts as.
         */
        Identity: {
            agent: string;
            role: string;
            books: string[];
        };
        /**
         * SignInLink
         * @description A path on the node that signs one browser in, once.
         */
        SignInLink: {
            path: string;
            expires: string;
        };
        /**
         * CreateToken
         * @description Issue a token for an agent and its subagents. `books` are names, in which "*" stands for any characters.
         */
        CreateToken: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            agent: string;
            books: string[];
            role: string;
            /** @default null */
            expires: string | null;
        };
        /**
         * Token
         * @description An issued token: active, expired or revoked. Only the reply that creates it has its `secret`.
         */
        Token: {
            id: string;
            agent: string;
            books: string[];
            role: string;
            status: string;
            at: string;
            issued_by: string;
            /** @default null */
            expires: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            secret: string | null;
            /** @default null */
            issuer: string | null;
            /** @default [] */
            issued: string[];
        };
        /**
         * RevokeToken
         * @description Revoke a token; with `issued`, also those that it issued, and so on.
         */
        RevokeToken: {
            token_id: string;
            /** @default false */
            issued: boolean;
        };
        /**
         * Remember
         * @description Record an entry.
         */
        Remember: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            value: string | null;
            /** @default [] */
            paths: string[];
            /** @default [] */
            tags: string[];
            /** @default [] */
            forbid: string[];
            /** @default [] */
            depends_on: string[];
            /** @default null */
            valid_from: string | null;
            /** @default null */
            valid_until: string | null;
            /** @default null */
            source: string | null;
            /** @default 1 */
            weight: number;
            /** @default null */
            subject: string | null;
            /** @default null */
            relation: string | null;
            /** @default null */
            object: string | null;
            /** @default null */
            review_by: string | null;
            /** @default null */
            commit: string | null;
            /** @default [] */
            uncommitted: string[];
            /** @default null */
            branch: string | null;
            /** @default false */
            unmerged: boolean;
            /** @default 2 */
            wait: number;
            text: string;
            /** @default fact */
            kind: string;
            /** @default null */
            topic: string | null;
            /** @default false */
            private: boolean;
        };
        /**
         * Receipt
         * @description Proof of a durable write, and what its writer should know about it. After a `dry_run`, what it would do.
         */
        Receipt: {
            id: string;
            seq: number;
            /** @default false */
            repeat: boolean;
            /** @default [] */
            conflicts: components["schemas"]["Conflict"][];
            /** @default [] */
            suspicions: components["schemas"]["Suspicion"][];
            /** @default [] */
            related: components["schemas"]["Entry"][];
            /** @default false */
            checked: boolean;
            /** @default null */
            note: string | null;
            /** @default [] */
            overturned: string[];
            /** @default [] */
            told: string[];
            /** @default [] */
            ended: string[];
            /** @default false */
            dry_run: boolean;
            /** @default [] */
            remains: string[];
            /** @default [] */
            warnings: string[];
        };
        /**
         * Conflict
         * @description A record that some entries cannot all hold: its present sides while open, and all of them once closed.
         */
        Conflict: {
            id: string;
            seq: number;
            at: string;
            status: string;
            reason: string;
            entries: components["schemas"]["Entry"][];
            /** @default null */
            topic: string | null;
            /** @default false */
            private: boolean;
            /** @default null */
            detector: string | null;
            /** @default [] */
            comments: components["schemas"]["Comment"][];
            /** @default {} */
            backers: {
                [key: string]: string[];
            };
            /** @default null */
            resolution: string | null;
            /** @default null */
            kept: string | null;
            /** @default null */
            settled_by: string | null;
            /** @default null */
            why: string | null;
            /** @default [] */
            rulings: number[];
            /** @default [] */
            related: string[];
        };
        /**
         * Entry
         * @description One statement on record, as it was written.
         */
        Entry: {
            id: string;
            seq: number;
            at: string;
            agent: string;
            kind: string;
            text: string;
            status: string;
            /** @default null */
            topic: string | null;
            /** @default null */
            value: string | null;
            /** @default null */
            why: string | null;
            /** @default false */
            private: boolean;
            /** @default [] */
            paths: string[];
            /** @default [] */
            tags: string[];
            /** @default [] */
            forbid: string[];
            /** @default [] */
            depends_on: string[];
            /** @default null */
            valid_from: string | null;
            /** @default null */
            valid_until: string | null;
            /** @default null */
            source: string | null;
            /** @default 1 */
            weight: number;
            /** @default null */
            subject: string | null;
            /** @default null */
            relation: string | null;
            /** @default null */
            object: string | null;
            /** @default null */
            superseded_by: string | null;
            /** @default [] */
            endorsed_by: string[];
            /** @default [] */
            conflicts: string[];
            /** @default [] */
            opposes: string[];
            /** @default [] */
            suspicions: string[];
            /** @default false */
            checked: boolean;
            /** @default false */
            pinned: boolean;
            /** @default false */
            needs_review: boolean;
            /** @default [] */
            shaken_by: string[];
            /** @default [] */
            stale: string[];
            /** @default null */
            review_by: string | null;
            /** @default null */
            commit: string | null;
            /** @default [] */
            uncommitted: string[];
            /** @default null */
            branch: string | null;
            /** @default false */
            unmerged: boolean;
            /** @default [] */
            sources: string[];
            /** @default [] */
            coauthors: string[];
        };
        /**
         * Comment
         * @description A remark in the discussion of a conflict.
         */
        Comment: {
            seq: number;
            at: string;
            agent: string;
            text: string;
            /** @default null */
            backs: string | null;
            /** @default [] */
            evidence: string[];
        };
        /**
         * Suspicion
         * @description The detector's question whether two entries, the older first, can both hold. It contests neither.
         */
        Suspicion: {
            id: string;
            seq: number;
            at: string;
            status: string;
            reason: string;
            entries: components["schemas"]["Entry"][];
            detector: string;
            /** @default false */
            private: boolean;
            /** @default null */
            settled_by: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            conflict: string | null;
        };
        /**
         * RememberMany
         * @description Record several entries, each on its own.
         */
        RememberMany: {
            items: components["schemas"]["Remember"][];
        };
        /**
         * Attempt
         * @description What became of one write among many.
         */
        Attempt: {
            /** @default null */
            receipt: components["schemas"]["Receipt"] | null;
            /** @default null */
            problem: components["schemas"]["Problem"] | null;
        };
        /**
         * Supersede
         * @description Replace an entry. The new one takes over its conflicts, except with the entries that it `agrees_with`.
         */
        Supersede: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            value: string | null;
            /** @default [] */
            paths: string[];
            /** @default [] */
            tags: string[];
            /** @default [] */
            forbid: string[];
            /** @default [] */
            depends_on: string[];
            /** @default null */
            valid_from: string | null;
            /** @default null */
            valid_until: string | null;
            /** @default null */
            source: string | null;
            /** @default 1 */
            weight: number;
            /** @default null */
            subject: string | null;
            /** @default null */
            relation: string | null;
            /** @default null */
            object: string | null;
            /** @default null */
            review_by: string | null;
            /** @default null */
            commit: string | null;
            /** @default [] */
            uncommitted: string[];
            /** @default null */
            branch: string | null;
            /** @default false */
            unmerged: boolean;
            /** @default 2 */
            wait: number;
            entry_id: string;
            /** @default null */
            text: string | null;
            /** @default null */
            by: string | null;
            /** @default [] */
            agrees_with: string[];
        };
        /**
         * Contradict
         * @description Dispute an entry.
         */
        Contradict: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            value: string | null;
            /** @default [] */
            paths: string[];
            /** @default [] */
            tags: string[];
            /** @default [] */
            forbid: string[];
            /** @default [] */
            depends_on: string[];
            /** @default null */
            valid_from: string | null;
            /** @default null */
            valid_until: string | null;
            /** @default null */
            source: string | null;
            /** @default 1 */
            weight: number;
            /** @default null */
            subject: string | null;
            /** @default null */
            relation: string | null;
            /** @default null */
            object: string | null;
            /** @default null */
            review_by: string | null;
            /** @default null */
            commit: string | null;
            /** @default [] */
            uncommitted: string[];
            /** @default null */
            branch: string | null;
            /** @default false */
            unmerged: boolean;
            /** @default 2 */
            wait: number;
            entry_id: string;
            /** @default null */
            text: string | null;
            /** @default null */
            by: string | null;
        };
        /**
         * Endorse
         * @description Agree with an entry. That confirms a stale one, and restores an archived one.
         */
        Endorse: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entry_id: string;
            /** @default null */
            commit: string | null;
            /** @default [] */
            uncommitted: string[];
        };
        /**
         * Retract
         * @description Withdraw an entry.
         */
        Retract: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entry_id: string;
        };
        /**
         * Resolve
         * @description Settle a conflict with one of `keep`, `merge`, `narrow` and `dismiss`.
         */
        Resolve: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            conflict_id: string;
            /** @default null */
            seen: number | null;
            /** @default false */
            dry_run: boolean;
            /** @default null */
            keep: string | null;
            /** @default null */
            merge: string | null;
            /** @default {} */
            narrow: {
                [key: string]: components["schemas"]["Scope"];
            };
            /** @default false */
            dismiss: boolean;
            /** @default null */
            pair: [
                string,
                string
            ] | null;
        };
        /**
         * Scope
         * @description How one side of a conflict is to read, so that it no longer opposes the others.
         *
         *     What is left out stays as it was. An empty list clears the paths, and null a date.
         */
        Scope: {
            text: string;
            paths?: string[];
            valid_from?: string | null;
            valid_until?: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            source: string | null;
        };
        /**
         * Concede
         * @description Give up your own sides of a conflict, in favour of the entry `to`.
         */
        Concede: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            conflict_id: string;
            /** @default null */
            seen: number | null;
            /** @default false */
            dry_run: boolean;
            /** @default null */
            to: string | null;
        };
        /**
         * Pin
         * @description Protect an entry from being replaced by a writer, or stop doing so.
         */
        Pin: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entry_id: string;
            /** @default true */
            pinned: boolean;
        };
        /**
         * Reopen
         * @description Undo one ruling on a conflict: the one at the seq `ruling`, or else the latest.
         */
        Reopen: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            conflict_id: string;
            /** @default null */
            ruling: number | null;
        };
        /**
         * Confirm
         * @description Answer a suspicion: its entries clash, so a conflict opens.
         */
        Confirm: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            suspicion_id: string;
        };
        /**
         * Clear
         * @description Answer a suspicion: both entries hold.
         */
        Clear: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            suspicion_id: string;
        };
        /**
         * ReopenSuspicion
         * @description Undo the clearing of a suspicion.
         */
        ReopenSuspicion: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            suspicion_id: string;
        };
        /**
         * AddComment
         * @description Add to the discussion of a conflict.
         */
        AddComment: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            conflict_id: string;
            text: string;
            /** @default null */
            backs: string | null;
            /** @default [] */
            evidence: string[];
        };
        /**
         * Restore
         * @description Undo the archiving of an entry, or its merging into another.
         */
        Restore: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entry_id: string;
        };
        /**
         * Share
         * @description Publish one of your private entries.
         */
        Share: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entry_id: string;
        };
        /**
         * MarkStale
         * @description Report that an entry's files have changed or gone since `commit`, at which it was written or confirmed.
         */
        MarkStale: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entry_id: string;
            /** @enum {unknown} */
            cause: "changed" | "gone";
            commit: string;
        };
        /**
         * Move
         * @description Follow a renaming of an entry's files. With `commit`, they are compared from there on.
         */
        Move: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entry_id: string;
            paths: string[];
            /** @default null */
            commit: string | null;
        };
        /**
         * Land
         * @description Note that the branch of these entries was merged.
         */
        Land: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entries: string[];
        };
        /**
         * Abandon
         * @description Retract the entries of an abandoned branch, and restore what they superseded.
         */
        Abandon: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entries: string[];
        };
        /**
         * SettleMerges
         * @description Accept or decline the proposals to merge these entries into others.
         */
        SettleMerges: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entries: string[];
            accept: boolean;
        };
        /**
         * Erase
         * @description Remove an entry's words, and every copy of them, for good. With `chain`, those of all its versions too.
         */
        Erase: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            entry_id: string;
            /** @default false */
            chain: boolean;
        };
        /**
         * EraseWords
         * @description Erase all that an `author` and its subagents wrote; or the words of some `events`, such as comments.
         */
        EraseWords: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            author: string | null;
            /** @default [] */
            events: number[];
        };
        /**
         * Erased
         * @description How many entries an erasure by author found.
         */
        Erased: {
            seq: number;
            entries: number;
        };
        /**
         * EraseBook
         * @description Remove a whole book. `origin` is from its status, so that a retry cannot remove a new book of its name.
         */
        EraseBook: {
            origin: string;
        };
        /** GetEntry */
        GetEntry: {
            /** @default null */
            as_of: number | string | null;
            entry_id: string;
        };
        /** ListEntries */
        ListEntries: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            /** @default null */
            topic: string | null;
            /** @default null */
            author: string | null;
            /** @default false */
            any_case: boolean;
            /** @default false */
            newest_first: boolean;
            /** @default null */
            kind: string | null;
            /** @default live */
            status: string;
            /** @default null */
            branch: string | null;
            /** @default false */
            stale: boolean;
            /** @default false */
            pinned: boolean;
        };
        /**
         * Page[Entry]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Entry_: {
            items: components["schemas"]["Entry"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /** GetConflict */
        GetConflict: {
            /** @default null */
            as_of: number | string | null;
            conflict_id: string;
        };
        /** ListConflicts */
        ListConflicts: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            /** @default open */
            status: string;
            /** @default null */
            branch: string | null;
        };
        /**
         * Page[Conflict]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Conflict_: {
            items: components["schemas"]["Conflict"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /** ListSuspicions */
        ListSuspicions: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            /** @default open */
            status: string;
        };
        /**
         * Page[Suspicion]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Suspicion_: {
            items: components["schemas"]["Suspicion"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /** History */
        History: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            /** @default null */
            topic: string | null;
            /** @default null */
            author: string | null;
            /** @default false */
            any_case: boolean;
            /** @default false */
            newest_first: boolean;
            /** @default null */
            entry_id: string | null;
        };
        /**
         * Page[Event]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Event_: {
            items: components["schemas"]["Event"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /**
         * Event
         * @description Something that happened in a book. `topic`, `kind` and `text` are those of `entry`.
         */
        Event: {
            seq: number;
            at: string;
            agent: string;
            type: string;
            /** @default null */
            entry: string | null;
            /** @default [] */
            entries: string[];
            /** @default null */
            conflict: string | null;
            /** @default null */
            suspicion: string | null;
            /** @default null */
            topic: string | null;
            /** @default null */
            kind: string | null;
            /** @default null */
            text: string | null;
            /** @default null */
            why: string | null;
        };
        /**
         * Search
         * @description Find the live entries that bear on a query.
         */
        Search: {
            /** @default null */
            as_of: number | string | null;
            query: string;
            /** @default 10 */
            k: number;
            /** @default null */
            budget: number | null;
            /** @default null */
            within: number | null;
            /** @default [] */
            paths: string[];
            /** @default null */
            kind: string | null;
            /** @default [] */
            also: string[];
            /** @default false */
            rerank: boolean;
            /** @default false */
            explain: boolean;
            /** @default false */
            archived: boolean;
            /** @default false */
            rendered: boolean;
        };
        /**
         * Recalled
         * @description The reply to a search or a brief.
         */
        Recalled: {
            hits: components["schemas"]["Hit"][];
            at: string;
            books: string[];
            /** @default false */
            partial: boolean;
            /** @default [] */
            notes: string[];
            /** @default {} */
            seconds: {
                [key: string]: number;
            };
            /** @default null */
            text: string | null;
        };
        /**
         * Hit
         * @description An entry that a search found. If it is an `excerpt`, its `text` is only the passage that matched.
         */
        Hit: {
            id: string;
            seq: number;
            at: string;
            agent: string;
            kind: string;
            text: string;
            status: string;
            /** @default null */
            topic: string | null;
            /** @default null */
            value: string | null;
            /** @default null */
            why: string | null;
            /** @default false */
            private: boolean;
            /** @default [] */
            paths: string[];
            /** @default [] */
            tags: string[];
            /** @default [] */
            forbid: string[];
            /** @default [] */
            depends_on: string[];
            /** @default null */
            valid_from: string | null;
            /** @default null */
            valid_until: string | null;
            /** @default null */
            source: string | null;
            /** @default 1 */
            weight: number;
            /** @default null */
            subject: string | null;
            /** @default null */
            relation: string | null;
            /** @default null */
            object: string | null;
            /** @default null */
            superseded_by: string | null;
            /** @default [] */
            endorsed_by: string[];
            /** @default [] */
            conflicts: string[];
            /** @default [] */
            opposes: string[];
            /** @default [] */
            suspicions: string[];
            /** @default false */
            checked: boolean;
            /** @default false */
            pinned: boolean;
            /** @default false */
            needs_review: boolean;
            /** @default [] */
            shaken_by: string[];
            /** @default [] */
            stale: string[];
            /** @default null */
            review_by: string | null;
            /** @default null */
            commit: string | null;
            /** @default [] */
            uncommitted: string[];
            /** @default null */
            branch: string | null;
            /** @default false */
            unmerged: boolean;
            /** @default [] */
            sources: string[];
            /** @default [] */
            coauthors: string[];
            book: string;
            /** @default 0 */
            score: number;
            /** @default false */
            excerpt: boolean;
            /** @default null */
            section: string | null;
            /** @default {} */
            signals: {
                [key: string]: number;
            };
        };
        /**
         * Brief
         * @description What an agent should know as it starts.
         */
        Brief: {
            /** @default null */
            as_of: number | string | null;
            /** @default  */
            task: string;
            /** @default [] */
            paths: string[];
            /** @default 2000 */
            budget: number;
            /** @default 1 */
            within: number;
            /** @default false */
            rendered: boolean;
        };
        /** Walk */
        Walk: {
            /** @default null */
            as_of: number | string | null;
            /** @default null */
            start: string | null;
            /** @default 2 */
            depth: number;
        };
        /**
         * Link
         * @description A relation or a dependency, the entry that states it, and how many steps from the start it is.
         */
        Link: {
            subject: string;
            relation: string;
            object: string;
            entry: string;
            depth: number;
        };
        /**
         * Check
         * @description Ask what an entry would contradict.
         */
        Check: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            value: string | null;
            /** @default [] */
            paths: string[];
            /** @default [] */
            tags: string[];
            /** @default [] */
            forbid: string[];
            /** @default [] */
            depends_on: string[];
            /** @default null */
            valid_from: string | null;
            /** @default null */
            valid_until: string | null;
            /** @default null */
            source: string | null;
            /** @default 1 */
            weight: number;
            /** @default null */
            subject: string | null;
            /** @default null */
            relation: string | null;
            /** @default null */
            object: string | null;
            /** @default null */
            review_by: string | null;
            /** @default null */
            commit: string | null;
            /** @default [] */
            uncommitted: string[];
            /** @default null */
            branch: string | null;
            /** @default false */
            unmerged: boolean;
            /** @default 15 */
            wait: number;
            text: string;
            /** @default fact */
            kind: string;
            /** @default null */
            topic: string | null;
            /** @default false */
            private: boolean;
        };
        /**
         * Checked
         * @description What a text would contradict, and what else is near it. Unless `checked`, only topics were compared.
         */
        Checked: {
            entries: components["schemas"]["Entry"][];
            /** @default [] */
            related: components["schemas"]["Entry"][];
            /** @default [] */
            suspected: string[];
            /** @default false */
            checked: boolean;
            /** @default null */
            note: string | null;
        };
        /**
         * Governing
         * @description Find the live decisions and rules whose paths cover any of these files.
         */
        Governing: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            paths: string[];
        };
        /**
         * Lineage
         * @description What led to an entry, and what rests on it. Each list goes outwards from the entry.
         */
        Lineage: {
            entry: components["schemas"]["Entry"];
            replaces: components["schemas"]["Entry"][];
            rests_on: components["schemas"]["Entry"][];
            conflicts: components["schemas"]["Conflict"][];
            replaced_by: components["schemas"]["Entry"][];
            supports: components["schemas"]["Entry"][];
            /** @default [] */
            acts: components["schemas"]["Act"][];
        };
        /**
         * Act
         * @description What an agent did to the code: a run of edits, a commit, or an `override` of a `forbid`.
         */
        Act: {
            seq: number;
            at: string;
            agent: string;
            kind: string;
            paths: string[];
            /** @default [] */
            rested_on: string[];
            /** @default null */
            commit: string | null;
            /** @default null */
            branch: string | null;
            /** @default null */
            task: string | null;
        };
        /** Knew */
        Knew: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            agent: string;
            /** @default false */
            newest_first: boolean;
        };
        /** Listing */
        Listing: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
        };
        /**
         * Page[Notice]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Notice_: {
            items: components["schemas"]["Notice"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /**
         * Notice
         * @description News of an entry that an agent relied on, or a question about one of its own. `text` says it all in words.
         */
        Notice: {
            id: string;
            seq: number;
            at: string;
            entry: string;
            change: string;
            agent: string;
            text: string;
            old: string;
            /** @default null */
            new: string | null;
            /** @default null */
            by: string | null;
            /** @default null */
            conflict: string | null;
            /** @default null */
            why: string | null;
            /** @default [] */
            dependents: string[];
            /** @default [] */
            files: string[];
            /** @default [] */
            commits: string[];
        };
        /**
         * CatchUp
         * @description Ask what to put in an agent's context now.
         */
        CatchUp: {
            session: string;
            /** @default null */
            branch: string | null;
            /** @default false */
            start: boolean;
            /** @default false */
            compacted: boolean;
            /** @default  */
            prompt: string;
            /** @default [] */
            paths: string[];
            /** @default false */
            reading: boolean;
            /** @default false */
            after: boolean;
            /** @default  */
            about: string;
            /** @default [] */
            said: string[];
            /** @default false */
            said_only: boolean;
            /** @default false */
            wrote: boolean;
            /** @default null */
            budget: number | null;
            /** @default 0.5 */
            within: number;
            /** @default false */
            shared_name: boolean;
            /** @default false */
            adopt: boolean;
            /** @default null */
            subagent_type: string | null;
            /** @default  */
            task_label: string;
            /** @default  */
            call: string;
            /** @default  */
            given_by: string;
            /** @default [] */
            ended_calls: string[];
            /** @default false */
            ending: boolean;
        };
        /**
         * Update
         * @description What an agent has yet to be told. With `remind`, the agent is ending after edits and has recorded nothing.
         */
        Update: {
            text: string;
            /** @default [] */
            ids: string[];
            /** @default false */
            corrects: boolean;
            /** @default 0 */
            open_conflicts: number;
            /** @default false */
            new_conflicts: boolean;
            /** @default false */
            remind: boolean;
        };
        /**
         * AwaitCorrection
         * @description Wait for a correction to an agent that is idle. The reply is empty if `wait` seconds pass without one.
         *
         *     It is `Stale` once the agent is at work again, or another `watcher` has taken over.
         */
        AwaitCorrection: {
            session: string;
            /** @default null */
            branch: string | null;
            watcher: string;
            /** @default false */
            again: boolean;
            /** @default 20 */
            wait: number;
            /** @default false */
            adopt: boolean;
        };
        /**
         * Review
         * @description Ask what to put to an agent about its user's prompt, its plan or its final report. The text is not recorded.
         */
        Review: {
            session: string;
            /** @default null */
            branch: string | null;
            /** @enum {unknown} */
            kind: "plan" | "prompt" | "report";
            text: string;
            /** @default 9 */
            within: number;
            /** @default false */
            held: boolean;
        };
        /**
         * Intend
         * @description Ask whether an edit, a command or a commit may go ahead, and what it must not contain.
         */
        Intend: {
            session: string;
            /** @default null */
            branch: string | null;
            /** @default [] */
            paths: string[];
            /** @default true */
            writes: boolean;
            /** @default  */
            call: string;
            /** @default [] */
            missing: string[];
            /** @default  */
            about: string;
        };
        /**
         * Clearance
         * @description Whether an act may go ahead. If there is a `stop`, it is the reason to give the agent, and is given once.
         */
        Clearance: {
            /** @default  */
            stop: string;
            /** @default [] */
            bans: components["schemas"]["Ban"][];
        };
        /**
         * Ban
         * @description What an entry forbids, for a client to match. Without `paths` it holds for every line and command.
         */
        Ban: {
            entry: string;
            forbid: string[];
            /** @default null */
            paths: string[] | null;
        };
        /**
         * ReportBreaches
         * @description Say what an act would break. The first time that is a stop, and the second an override.
         */
        ReportBreaches: {
            session: string;
            /** @default null */
            branch: string | null;
            breaches: components["schemas"]["Breach"][];
            /** @default false */
            going_on: boolean;
            /** @default true */
            record: boolean;
        };
        /**
         * Breach
         * @description A line that has what an entry forbids. The line itself stays with the client.
         */
        Breach: {
            entry: string;
            forbid: number;
            /** @default null */
            path: string | null;
            line: string;
        };
        /**
         * ReportAct
         * @description Say what an agent has just changed or committed.
         */
        ReportAct: {
            session: string;
            /** @default null */
            branch: string | null;
            /** @default [] */
            paths: string[];
            /** @default null */
            commit: string | null;
            /** @default {} */
            ages: {
                [key: string]: number;
            };
            /** @default 0 */
            commit_age: number;
            /** @default  */
            call: string;
        };
        /**
         * ListActs
         * @description List what agents did. `path` is a file, a folder or a glob; with `entry`, the acts that rested on it.
         */
        ListActs: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            /** @default null */
            agent: string | null;
            /** @default null */
            path: string | null;
            /** @default null */
            entry: string | null;
            /** @default null */
            kind: ("commit" | "edit" | "override") | null;
            /** @default false */
            newest_first: boolean;
        };
        /**
         * Page[Act]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Act_: {
            items: components["schemas"]["Act"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /**
         * ListBans
         * @description List what the live entries forbid in these files, and what they forbid everywhere.
         */
        ListBans: {
            /** @default [] */
            paths: string[];
        };
        /**
         * Acknowledge
         * @description Take a notice out of your inbox.
         */
        Acknowledge: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            notice_id: string;
        };
        /**
         * Page[Merge]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Merge_: {
            items: components["schemas"]["Merge"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /**
         * Merge
         * @description The curator's proposal that `entry` be merged `into` another, which says the same.
         */
        Merge: {
            seq: number;
            entry: components["schemas"]["Entry"];
            into: components["schemas"]["Entry"];
            /** @default null */
            why: string | null;
        };
        /** Query */
        Query: {
            /** @default null */
            as_of: number | string | null;
        };
        /**
         * Health
         * @description A book in figures, as far as the caller can see it. Those on age, use and staleness leave out the archive.
         */
        Health: {
            seq: number;
            at: string;
            tiers: {
                [key: string]: number;
            };
            age: components["schemas"]["Band"][];
            use: components["schemas"]["Band"][];
            never_recalled: number;
            stale: number;
            proposed_merges: number;
            open_conflicts: number;
            conflict_age: components["schemas"]["Band"][];
            oldest_conflict: string | null;
            days: components["schemas"]["Day"][];
        };
        /**
         * Band
         * @description A bar of a histogram.
         */
        Band: {
            label: string;
            count: number;
        };
        /**
         * Day
         * @description How many conflicts were opened or reopened on a day in UTC, and how many were settled.
         */
        Day: {
            /** Format: date */
            date: string;
            opened: number;
            settled: number;
        };
        /**
         * Queue
         * @description The open conflicts, by stake and then by age, each followed by those related to it.
         *
         *     For the rest, ask again with `after` set to `next`.
         */
        Queue: {
            items: components["schemas"]["Dispute"][];
            total: number;
            suspicions: number;
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /**
         * Dispute
         * @description An open conflict. Its `stake` counts those who read or back a side once, and each dependent entry thrice.
         */
        Dispute: {
            conflict: components["schemas"]["Conflict"];
            stake: number;
            readers: number;
            dependents: number;
        };
        /**
         * Reliance
         * @description Who and what rests on an entry. `told` would get a notice if it fell. Each list is cut at 200.
         */
        Reliance: {
            entry: string;
            readers: string[];
            dependents: components["schemas"]["Entry"][];
            told: string[];
        };
        /**
         * Page[Outcome]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Outcome_: {
            items: components["schemas"]["Outcome"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /**
         * Outcome
         * @description A conflict, the time at which it got its status, and the live entries that its sides are or have become.
         */
        Outcome: {
            conflict: components["schemas"]["Conflict"];
            at: string;
            holds: components["schemas"]["Entry"][];
        };
        /**
         * Find
         * @description Search, by words and meaning or by id, the entries that a listing with these filters would give.
         */
        Find: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            /** @default null */
            topic: string | null;
            /** @default null */
            author: string | null;
            /** @default false */
            any_case: boolean;
            /** @default false */
            newest_first: boolean;
            /** @default null */
            kind: string | null;
            /** @default live */
            status: string;
            /** @default null */
            branch: string | null;
            /** @default false */
            stale: boolean;
            /** @default false */
            pinned: boolean;
            query: string;
        };
        /**
         * Matches
         * @description Part of a search, best first. The `total` stops at 1,000. For the rest, ask again with `after` set to `next`.
         */
        Matches: {
            items: components["schemas"]["Match"][];
            total: number;
            as_of: number;
            /** @default null */
            next: number | null;
            /** @default [] */
            notes: string[];
        };
        /**
         * Match
         * @description An entry that a search found, and the part of its text that matched, without Markdown.
         */
        Match: {
            entry: components["schemas"]["Entry"];
            excerpt: string;
        };
        /**
         * Markup
         * @description An HTML element, or with no `tag` some text. It lies in the last element before it that has a lesser `depth`.
         */
        Markup: {
            depth: number;
            /** @default null */
            tag: string | null;
            /** @default  */
            text: string;
            /** @default {} */
            attributes: {
                [key: string]: string;
            };
        };
        /**
         * Changes
         * @description Find the entries whose status at `as_of` is not what it was at `since`. Either may be the earlier.
         */
        Changes: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            since: number | string;
        };
        /**
         * Page[Changed]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Changed_: {
            items: components["schemas"]["Changed"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /**
         * Changed
         * @description An entry, and the status that it had `before`; None if it was not yet written.
         */
        Changed: {
            entry: components["schemas"]["Entry"];
            before: string | null;
        };
        /**
         * AgentSummary
         * @description How many entries an agent wrote and was shown, and how many notices it has yet to hear.
         */
        AgentSummary: {
            name: string;
            wrote: number;
            shown: number;
            unheard: number;
            last_at: string | null;
        };
        /** Unheard */
        Unheard: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            agent: string;
        };
        /**
         * Page[Told]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Told_: {
            items: components["schemas"]["Told"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /**
         * Told
         * @description A notice, and when its agent acknowledged it.
         */
        Told: {
            notice: components["schemas"]["Notice"];
            at: string;
        };
        /** ListStops */
        ListStops: {
            /** @default null */
            as_of: number | string | null;
            /** @default 0 */
            after: number;
            /** @default 500 */
            limit: number;
            /** @default false */
            current: boolean;
            /** @default null */
            agent: string | null;
            /** @default null */
            entry: string | null;
        };
        /**
         * Page[Stop]
         * @description Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`.
         */
        Page_Stop_: {
            items: components["schemas"]["Stop"][];
            as_of: number;
            /** @default null */
            next: number | null;
        };
        /**
         * Stop
         * @description An act that was denied, as entries had `fallen` or it was `forbidden`; or an `override` in some `paths`.
         */
        Stop: {
            at: string;
            agent: string;
            kind: string;
            entries: components["schemas"]["Entry"][];
            paths: string[];
        };
        /**
         * Timing
         * @description How long one recall took.
         */
        Timing: {
            at: string;
            seconds: number;
        };
        /**
         * Subscribe
         * @description Starts after `after`; else where `name` left off; else at the time `since`; else now.
         */
        Subscribe: {
            /** @default null */
            name: string | null;
            /** @default [] */
            topics: string[];
            /** @default null */
            after: number | null;
            /** @default null */
            since: string | null;
        };
        /**
         * MoveCursor
         * @description Note that a named subscription has handled everything up to `after`.
         */
        MoveCursor: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            name: string;
            after: number;
        };
        /**
         * BookSettings
         * @description What an admin has chosen for a book.
         */
        BookSettings: {
            /** @default refuse */
            secrets: string;
            /** @default true */
            curator: boolean;
            /** @default null */
            webhook: string | null;
        };
        /**
         * Configure
         * @description Change a book's settings.
         */
        Configure: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            secrets: ("redact" | "refuse") | null;
            /** @default null */
            curator: boolean | null;
        };
        /**
         * SetWebhook
         * @description Post each shared conflict that opens to a URL; or without one, stop.
         */
        SetWebhook: {
            /** @default null */
            key: string | null;
            /** @default null */
            why: string | null;
            /** @default null */
            url: string | null;
        };
        /**
         * Webhook
         * @description Where a book's new conflicts are posted. Only the reply that sets it has the `secret` that signs them.
         */
        Webhook: {
            host: string | null;
            /** @default null */
            secret: string | null;
        };
        /**
         * Curate
         * @description Run the curator now. A dry run may be for another time, `at`.
         */
        Curate: {
            /** @default false */
            dry_run: boolean;
            /** @default null */
            at: string | null;
        };
        /**
         * Curation
         * @description A run of the curator, as far as it concerns entries that the caller can see.
         */
        Curation: {
            dry_run: boolean;
            at: string;
            /** @default {} */
            counts: {
                [key: string]: number;
            };
            /** @default [] */
            steps: components["schemas"]["Step"][];
            /** @default [] */
            notes: string[];
        };
        /**
         * Step
         * @description One act of the curator: lapse, restore, promote, offer, merge (a proposal) or archive.
         */
        Step: {
            action: string;
            entry: string;
            why: string;
            /** @default [] */
            others: string[];
        };
        /**
         * Rechecked
         * @description How many entries were judged again, and the ids of what came of it.
         */
        Rechecked: {
            /** @default 0 */
            entries: number;
            /** @default [] */
            withdrawn: string[];
            /** @default [] */
            conflicts: string[];
            /** @default [] */
            suspicions: string[];
        };
        /**
         * ReadLog
         * @description Later pages give the `origin` of the first, and its `events` as `through`.
         */
        ReadLog: {
            /** @default 0 */
            after: number;
            /** @default null */
            through: number | null;
            /** @default null */
            origin: string | null;
        };
        /**
         * LogPage
         * @description Some of a book's changes as stored, each a line of JSON. Of their events, some may be `withheld`.
         */
        LogPage: {
            lines: string[];
            events: number;
            origin: string;
            /** @default 0 */
            withheld: number;
            /** @default null */
            next: number | null;
        };
        /**
         * LoadLog
         * @description Part of a book's log, one change to a line, of which `sent` have gone before. With `last`, all are written.
         */
        LoadLog: {
            upload: string;
            /** @default 0 */
            sent: number;
            /** @default [] */
            lines: string[];
            /** @default false */
            last: boolean;
        };
        /**
         * Loaded
         * @description How many events an import added, and in how many of them it redacted a secret.
         */
        Loaded: {
            /** @default 0 */
            added: number;
            /** @default 0 */
            redacted: number;
        };
        /**
         * Verification
         * @description The result of checking a book's log, and its views against a replay.
         */
        Verification: {
            ok: boolean;
            events: number;
            problems: string[];
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type Problem = components['schemas']['Problem'];
export type Request = components['schemas']['Request'];
export type NodeStatus = components['schemas']['NodeStatus'];
export type ModelStatus = components['schemas']['ModelStatus'];
export type BookStatus = components['schemas']['BookStatus'];
export type Progress = components['schemas']['Progress'];
export type SecondJudge = components['schemas']['SecondJudge'];
export type LogStatus = components['schemas']['LogStatus'];
export type Identity = components['schemas']['Identity'];
export type SignInLink = components['schemas']['SignInLink'];
export type CreateToken = components['schemas']['CreateToken'];
export type Token = components['schemas']['Token'];
export type RevokeToken = components['schemas']['RevokeToken'];
export type Remember = components['schemas']['Remember'];
export type Receipt = components['schemas']['Receipt'];
export type Conflict = components['schemas']['Conflict'];
export type Entry = components['schemas']['Entry'];
export type Comment = components['schemas']['Comment'];
export type Suspicion = components['schemas']['Suspicion'];
export type RememberMany = components['schemas']['RememberMany'];
export type Attempt = components['schemas']['Attempt'];
export type Supersede = components['schemas']['Supersede'];
export type Contradict = components['schemas']['Contradict'];
export type Endorse = components['schemas']['Endorse'];
export type Retract = components['schemas']['Retract'];
export type Resolve = components['schemas']['Resolve'];
export type Scope = components['schemas']['Scope'];
export type Concede = components['schemas']['Concede'];
export type Pin = components['schemas']['Pin'];
export type Reopen = components['schemas']['Reopen'];
export type Confirm = components['schemas']['Confirm'];
export type Clear = components['schemas']['Clear'];
export type ReopenSuspicion = components['schemas']['ReopenSuspicion'];
export type AddComment = components['schemas']['AddComment'];
export type Restore = components['schemas']['Restore'];
export type Share = components['schemas']['Share'];
export type MarkStale = components['schemas']['MarkStale'];
export type Move = components['schemas']['Move'];
export type Land = components['schemas']['Land'];
export type Abandon = components['schemas']['Abandon'];
export type SettleMerges = components['schemas']['SettleMerges'];
export type Erase = components['schemas']['Erase'];
export type EraseWords = components['schemas']['EraseWords'];
export type Erased = components['schemas']['Erased'];
export type EraseBook = components['schemas']['EraseBook'];
export type GetEntry = components['schemas']['GetEntry'];
export type ListEntries = components['schemas']['ListEntries'];
export type PageEntry = components['schemas']['Page_Entry_'];
export type GetConflict = components['schemas']['GetConflict'];
export type ListConflicts = components['schemas']['ListConflicts'];
export type PageConflict = components['schemas']['Page_Conflict_'];
export type ListSuspicions = components['schemas']['ListSuspicions'];
export type PageSuspicion = components['schemas']['Page_Suspicion_'];
export type History = components['schemas']['History'];
export type PageEvent = components['schemas']['Page_Event_'];
export type Event = components['schemas']['Event'];
export type Search = components['schemas']['Search'];
export type Recalled = components['schemas']['Recalled'];
export type Hit = components['schemas']['Hit'];
export type Brief = components['schemas']['Brief'];
export type Walk = components['schemas']['Walk'];
export type Link = components['schemas']['Link'];
export type Check = components['schemas']['Check'];
export type Checked = components['schemas']['Checked'];
export type Governing = components['schemas']['Governing'];
export type Lineage = components['schemas']['Lineage'];
export type Act = components['schemas']['Act'];
export type Knew = components['schemas']['Knew'];
export type Listing = components['schemas']['Listing'];
export type PageNotice = components['schemas']['Page_Notice_'];
export type Notice = components['schemas']['Notice'];
export type CatchUp = components['schemas']['CatchUp'];
export type Update = components['schemas']['Update'];
export type AwaitCorrection = components['schemas']['AwaitCorrection'];
export type Review = components['schemas']['Review'];
export type Intend = components['schemas']['Intend'];
export type Clearance = components['schemas']['Clearance'];
export type Ban = components['schemas']['Ban'];
export type ReportBreaches = components['schemas']['ReportBreaches'];
export type Breach = components['schemas']['Breach'];
export type ReportAct = components['schemas']['ReportAct'];
export type ListActs = components['schemas']['ListActs'];
export type PageAct = components['schemas']['Page_Act_'];
export type ListBans = components['schemas']['ListBans'];
export type Acknowledge = components['schemas']['Acknowledge'];
export type PageMerge = components['schemas']['Page_Merge_'];
export type Merge = components['schemas']['Merge'];
export type Query = components['schemas']['Query'];
export type Health = components['schemas']['Health'];
export type Band = components['schemas']['Band'];
export type Day = components['schemas']['Day'];
export type Queue = components['schemas']['Queue'];
export type Dispute = components['schemas']['Dispute'];
export type Reliance = components['schemas']['Reliance'];
export type PageOutcome = components['schemas']['Page_Outcome_'];
export type Outcome = components['schemas']['Outcome'];
export type Find = components['schemas']['Find'];
export type Matches = components['schemas']['Matches'];
export type Match = components['schemas']['Match'];
export type Markup = components['schemas']['Markup'];
export type Changes = components['schemas']['Changes'];
export type PageChanged = components['schemas']['Page_Changed_'];
export type Changed = components['schemas']['Changed'];
export type AgentSummary = components['schemas']['AgentSummary'];
export type Unheard = components['schemas']['Unheard'];
export type PageTold = components['schemas']['Page_Told_'];
export type Told = components['schemas']['Told'];
export type ListStops = components['schemas']['ListStops'];
export type PageStop = components['schemas']['Page_Stop_'];
export type Stop = components['schemas']['Stop'];
export type Timing = components['schemas']['Timing'];
export type Subscribe = components['schemas']['Subscribe'];
export type MoveCursor = components['schemas']['MoveCursor'];
export type BookSettings = components['schemas']['BookSettings'];
export type Configure = components['schemas']['Configure'];
export type SetWebhook = components['schemas']['SetWebhook'];
export type Webhook = components['schemas']['Webhook'];
export type Curate = components['schemas']['Curate'];
export type Curation = components['schemas']['Curation'];
export type Step = components['schemas']['Step'];
export type Rechecked = components['schemas']['Rechecked'];
export type ReadLog = components['schemas']['ReadLog'];
export type LogPage = components['schemas']['LogPage'];
export type LoadLog = components['schemas']['LoadLog'];
export type Loaded = components['schemas']['Loaded'];
export type Verification = components['schemas']['Verification'];
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
