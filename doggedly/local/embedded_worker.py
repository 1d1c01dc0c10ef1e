"""The worker as the supervisor starts it, while a command waits."""

import gc

if __name__ == "__main__":
    # What imports make never dies, so searching it for garbage is wasted.
    gc.disable()
    from doggedly.worker import main

    gc.freeze()
    gc.enable()
    main()
