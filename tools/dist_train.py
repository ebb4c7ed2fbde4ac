"""`ppsuite train` under Paddle-PANet's name: dist_train.py config/pan_r18_ctw.py [--data PATH] [--nprocs N]"""

import checkout

if __name__ == "__main__":
    checkout.run("train")
